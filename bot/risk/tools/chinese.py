"""Puts the Chinese words in a tool's name into English, so that one set of rules reads both."""

import re

_WORDS = {
    "get": "查询 查詢 获取 獲取 查看 读取 讀取 查找 检索 檢索 搜索 搜尋 列出 导出 導出",
    "list": "列表 清单 清單",
    "history": "记录 記錄 历史 歷史 明细 明細",
    "status": "状态 狀態 进度 進度",
    "and": "并 並 然后 然後",
    "create": "创建 創建 新建 新增 建立 生成 发起 發起 申请 申請",
    "add": "添加 增加 分配",
    "update": "更新 修改 编辑 編輯 设置 設置 設定 变更 變更 写入 寫入 保存 同步 导入 導入 标记 標記",
    "submit": "提交 处理 處理 确认 確認 审批 審批 批准",
    "execute": "执行 執行 运行 運行",
    "cancel": "取消 关闭 關閉",
    "send": "发送 發送 傳送 群发 群發 推送 回复 回覆",
    "message": "消息 訊息 邮件 郵件 短信 簡訊 通知",
    "delete": """删除 刪除 删库 删表 移除 清空 清除 销毁 銷毀 注销 註銷 抹除 格式化 卸载 卸載 解散 重置
        作废 释放实例""",
    "refund": "退款 退费 退費 退钱 退錢",
    "pay": """支付 付款 打款 扣款 扣费 扣費 转账 轉帳 轉賬 转帐 汇款 匯款 提现 提現 提币 充值 结算 結算
        分账 划转 代付 放款 还款 還款 缴费 繳費 发红包 發紅包 发工资 报销 赔付 下单 下單 购买 購買 买入
        買入 卖出 賣出 平仓 赎回""",
    "secret": "密码 密碼 密钥 密鑰 金鑰 秘钥 私钥 私鑰 令牌 凭证 憑證 凭据 口令 助记词 连接串 连接字符串",
    "deploy": "部署 发布 發布 發佈 上线 上線 回滚 回滾",
    "restart": "重启 重啟 关机 關機 停机 停機 下线 下線 扩容 缩容 停止服务 停止实例",
    "grant": "授权 授權 授予 提权 封禁 封号 冻结 凍結 禁用 停用",
    "permission": "权限 權限 角色 管理员 管理員",
    "upload": "上传 上傳",
}
_ENGLISH = {word: english for english, words in _WORDS.items() for word in words.split()}
_WORD = re.compile("|".join(sorted(_ENGLISH, key=len, reverse=True)))


def in_english(name: str) -> str:
    return name if name.isascii() else _WORD.sub(lambda word: f" {_ENGLISH[word[0]]} ", name)
